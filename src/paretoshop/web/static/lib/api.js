// The HTTP client. `connection` emits "change" when the server becomes unreachable or reachable, or asks for its token.
const GATEWAY_STATUSES = [502, 503, 504]  // from a proxy whose server is down
const UNREACHABLE_MESSAGE = "The server does not answer."

export const connection = Object.assign(new EventTarget(), {isReachable: true, needsToken: false})

export class ApiError extends Error {
  /** `status` is 0 if the server did not answer. */
  constructor(status, problems) {
    super(problems.join("\n"))
    this.status = status
    this.problems = problems
  }
}

function updateConnection(changes) {
  if (Object.entries(changes).every(([name, value]) => connection[name] === value)) return
  Object.assign(connection, changes).dispatchEvent(new Event("change"))
}

export async function callApi(method, path, body, headers = {}) {
  const isFile = body instanceof Blob
  if (body) headers = {...headers, "content-type": isFile ? "application/octet-stream" : "application/json"}
  let response, text
  try {
    response = await fetch(`api/${path}`, {method, headers, body: isFile ? body : body && JSON.stringify(body)})
    text = await response.text()
  } catch {
    response = null
  }
  const isReachable = response !== null && !GATEWAY_STATUSES.includes(response.status)
  updateConnection({isReachable})
  if (!isReachable) throw new ApiError(0, [UNREACHABLE_MESSAGE])
  if (response.status === 401) updateConnection({needsToken: true})
  if (!response.ok) throw new ApiError(response.status, parseProblems(text, response.status))
  return text ? JSON.parse(text) : null
}

function parseProblems(text, status) {
  try {
    return [...JSON.parse(text).problems]
  } catch {
    return [`The server failed with status ${status}. Its log has the details.`]
  }
}

export async function signIn(token) {
  const wrongTokenError = new ApiError(401, ["Wrong token."])
  if (!/^[\w-]+$/.test(token)) throw wrongTokenError  // `fetch` would reject it as a header
  try {
    await callApi("POST", "session", null, {authorization: `Bearer ${token}`})
  } catch (error) {
    throw error.status === 401 ? wrongTokenError : error
  }
  updateConnection({needsToken: false})
}

export function uploadFile(directoryPath, file, query = "") {
  if (!file.size) throw new ApiError(422, [`${file.name} is empty.`])
  return callApi("PUT", `${directoryPath}/files/${encodeURIComponent(file.name)}${query}`, file)
}

export function deleteFile(directoryPath, name) {
  return callApi("DELETE", `${directoryPath}/files/${encodeURIComponent(name)}`)
}

/** `crypto.randomUUID` is unavailable over plain HTTP. */
export function createIdempotencyKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-")
}
