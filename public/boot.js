// Starts the calculator, and says so if it stops.

function showCrash() {
  document.getElementById("crash")?.removeAttribute("hidden");
}
addEventListener("error", showCrash);
addEventListener("unhandledrejection", showCrash);

const loader = /** @type {HTMLScriptElement} */ (document.querySelector("script[data-wasm]"));
const { js = "", wasm = "" } = loader.dataset;

/** @type {{default: (options: {module_or_path: string}) => Promise<unknown>}} */
const calculator = await import(js);
await calculator.default({ module_or_path: wasm });

// Without a worker, as on plain HTTP or in a private window, the page works but not offline.
navigator.serviceWorker?.register("worker.js").catch(() => {});
