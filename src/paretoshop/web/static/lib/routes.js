// Every view has an address of the form #/segment/segment?query.
const LEGACY_RUN_HASH = /^#\d{8}-\d{6}-[0-9a-f]{8}$/
const SAFE_SEGMENT = /^[\w-]+$/  // segments become parts of API paths

export function parseRoute(hash) {
  if (hash.startsWith("#token=")) return {segments: [], query: {}, token: hash.slice("#token=".length)}
  if (LEGACY_RUN_HASH.test(hash)) return {segments: ["runs", hash.slice(1)], query: {}}
  const [path, ...queryParts] = hash.replace(/^#/, "").split("?")
  const segments = path.split("/").filter(Boolean)
  return {
    segments: segments.every((segment) => SAFE_SEGMENT.test(segment)) ? segments : ["not-found"],
    query: Object.fromEntries(new URLSearchParams(queryParts.join("?"))),
  }
}

export function formatRoute(path, query = {}) {
  const parameters = new URLSearchParams(Object.entries(query).filter(([, value]) => value))
  return `#/${path}${parameters.size ? `?${parameters}` : ""}`
}

export function navigate(path, query) {
  location.hash = formatRoute(path, query)
}

/** Change the current view's query without adding a history entry. */
export function updateQuery(changes) {
  const {segments, query} = parseRoute(location.hash)
  history.replaceState(null, "", formatRoute(segments.join("/"), {...query, ...changes}))
  dispatchEvent(new HashChangeEvent("hashchange"))
}
