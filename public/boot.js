// Starts the calculator, and says so if it stops.

/** @type {(cause: unknown) => void} An error in the worker reaches this window too. */
function showCrash(cause) {
  const message = /** @type {HTMLElement} */ (document.getElementById("crash"));
  // The first error is the cause, and any others follow from it.
  if (!message.hidden) return;
  message.hidden = false;
  message.querySelector("small")?.append(String(cause));
}
addEventListener("error", (event) => showCrash(event.message));
addEventListener("unhandledrejection", (event) => showCrash(event.reason));

const { dataset } = /** @type {HTMLScriptElement} */ (document.querySelector("script[data-wasm]"));
const { default: start } = await import(dataset.js ?? "");
await start({ module_or_path: dataset.wasm });

// Without a worker, as on plain HTTP or in a private window, the page works but not offline.
navigator.serviceWorker?.register("worker.js").catch(() => {});
