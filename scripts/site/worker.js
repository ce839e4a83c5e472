// Keeps one release of the site for use offline. The build puts that release's name and files in front of this.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
// Other sites can share the origin, each under its own path.
const PREFIX = `headroom ${worker.registration.scope} `;
const CACHE = PREFIX + RELEASE;

/** @returns {Promise<void>} */
async function install() {
  const cache = await caches.open(CACHE);
  const keep = async (/** @type {string} */ file) => {
    const response = await fetch(file, { cache: "no-cache" });
    if (!response.ok) throw new Error(`${file}: ${response.status}`);
    // Some hosts redirect /index.html to /, and a browser opens no page from a response that was redirected.
    await cache.put(file, new Response(response.body, response));
  };
  await Promise.all(FILES.map(keep));
  await worker.skipWaiting();
}

/** @returns {Promise<void>} */
async function dropOtherReleases() {
  const others = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(others.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/**
 * The network comes first, so that a new release shows at once. The copy stands in for a host that is down.
 * @param {Request} request
 * @param {string} file
 * @returns {Promise<Response>}
 */
async function respond(request, file) {
  const response = await fetch(request).catch(() => Response.error());
  if (response.ok || response.type === "opaqueredirect") return response;
  return (await (await caches.open(CACHE)).match(file)) ?? response;
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(dropOtherReleases()));
worker.addEventListener("fetch", (event) => {
  const path = event.request.url.replace(/[?#].*/, "").replace(/\/$/, "/index.html");
  const file = FILES.find((name) => worker.registration.scope + name === path);
  if (file) event.respondWith(respond(event.request, file));
});
