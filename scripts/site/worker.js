// Keeps one release of the site for use offline. The build puts that release's name and files in front of this.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
// Other sites can share the origin, each under its own path.
const PREFIX = `headroom ${worker.registration.scope} `;
const CACHE = PREFIX + RELEASE;

/** @returns {Promise<void>} */
async function install() {
  const cache = await caches.open(CACHE);
  await cache.addAll(FILES.map((file) => new Request(file, { cache: "no-cache" })));
  await worker.skipWaiting();
}

/** @returns {Promise<void>} */
async function dropOtherReleases() {
  const others = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(others.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/**
 * The network comes first, so that a new release shows at once.
 * @param {Request} request
 * @param {string} file
 * @returns {Promise<Response>}
 */
async function respond(request, file) {
  try {
    return await fetch(request);
  } catch {
    return (await (await caches.open(CACHE)).match(file)) ?? Response.error();
  }
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(dropOtherReleases()));
worker.addEventListener("fetch", (event) => {
  const path = event.request.url.replace(/[?#].*/, "").replace(/\/$/, "/index.html");
  const file = FILES.find((name) => worker.registration.scope + name === path);
  if (file) event.respondWith(respond(event.request, file));
});
