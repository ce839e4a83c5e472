// Keeps one release of the site for use offline. The build puts that release's name and files in front of this.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
// Other sites can share the origin, each under its own path.
const PREFIX = `headroom ${worker.registration.scope} `;
const CACHE = PREFIX + RELEASE;
const PATIENCE_MS = 3000;
/** After the host has let one request wait, the page's other files do not wait for it again. */
let isHostSilent = false;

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
 * The network comes first, so that a new release shows at once. The stored copy is for a host that is down or silent.
 * @param {Request} request
 * @param {string} file
 * @returns {Promise<Response>}
 */
async function respond(request, file) {
  const stored = await (await caches.open(CACHE)).match(file);
  if (request.mode === "navigate") isHostSilent = false;
  if (stored && isHostSilent) return stored;
  const fetched = fetch(request).catch(() => Response.error());
  if (!stored) return fetched;
  /** @type {Promise<undefined>} */
  const silence = new Promise((done) => setTimeout(done, PATIENCE_MS));
  const response = await Promise.race([fetched, silence]);
  if (!response) isHostSilent = true;
  return response?.ok || response?.type === "opaqueredirect" ? response : stored;
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(dropOtherReleases()));
worker.addEventListener("fetch", (event) => {
  const path = event.request.url.replace(/[?#].*/, "").replace(/\/$/, "/index.html");
  const file = FILES.find((name) => worker.registration.scope + name === path);
  if (file) event.respondWith(respond(event.request, file));
});
