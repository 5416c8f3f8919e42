// A phone shows a notification only through a service worker. This one caches nothing, and sees no request.

const worker = /** @type {any} */ (self);

worker.addEventListener("install", () => worker.skipWaiting());

worker.addEventListener("notificationclick", (/** @type {any} */ event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data));
});

/** @param {string} link A place in the console, as #/VIEW/ID. */
async function show(link) {
  const pages = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const page = pages.find((/** @type {{ url: string }} */ { url }) => new URL(url).pathname === "/");
  if (!page) return worker.clients.openWindow(`/${link}`);
  page.postMessage(link);
  return page.focus();
}
