// The page's entry point: sign-in, the connection notice and routing. All other state is on the server or in the address.
import {Field, Panel, Problems, Tabs} from "./components/basics.js"
import {RunList} from "./components/run_list.js"
import {callApi, connection, signIn} from "./lib/api.js"
import {createSubmitHandler, useAction, useEventListener} from "./lib/hooks.js"
import {html, useEffect, useLayoutEffect, useState} from "./lib/html.js"
import {parseRoute} from "./lib/routes.js"
import {render} from "./vendor/preact.js"
import {Dispatcher, DispatcherList} from "./views/dispatchers.js"
import {Plant} from "./views/plant.js"
import {PlantList} from "./views/plants.js"
import {Run} from "./views/run.js"

const PROBE_INTERVAL_MS = 2000
const SECTIONS = {plants: [PlantList, Plant], runs: [RunList, Run], dispatchers: [DispatcherList, Dispatcher]}
const SECTION_LABELS = {plants: "Plants", runs: "All runs", dispatchers: "Dispatchers"}

function SignIn({action}) {
  return html`<${Panel} title="Sign in">
    <form class="fields" onSubmit=${createSubmitHandler(({token}) => action.run(() => signIn(token.trim())))}>
      <${Field} name="token" label="The server's token" type="password" autocomplete="off" required /><button class="primary">Sign in</button>
    </form>
    <${Problems} problems=${action.problems} />
  <//>`
}

function Page({segments: [section = "plants", ...segments], query}) {
  if (!Object.hasOwn(SECTIONS, section)) return html`<${Problems} problems=${["There is no such page."]} /><${PlantList} />`
  const [List, Detail] = SECTIONS[section]
  return segments.length ? html`<${Detail} segments=${segments} query=${query} />` : html`<${List} />`
}

function App() {
  const [, setChangeCount] = useState(0)
  const rerender = () => setChangeCount((count) => count + 1)
  const signInAction = useAction()
  const {segments, query, token} = parseRoute(location.hash)
  const {isReachable, needsToken} = connection
  useEventListener(window, "hashchange", rerender)
  useEventListener(connection, "change", rerender)
  useLayoutEffect(() => {
    if (token === undefined) return
    history.replaceState(null, "", "#/")
    signInAction.run(() => signIn(token))
  }, [token])
  useEffect(() => {
    if (isReachable) return
    const timer = setInterval(() => callApi("GET", "tables").catch(() => {}), PROBE_INTERVAL_MS)
    return () => clearInterval(timer)
  }, [isReachable])
  const pageKey = segments.slice(0, 3).join("/")
  useLayoutEffect(() => void scrollTo(0, 0), [pageKey])

  const isSigningIn = needsToken || token !== undefined || signInAction.isBusy
  return html`<header><a class="brand" href="#/">paretoshop</a>
      <${Tabs} label="Sections" tabs=${SECTION_LABELS} currentPath=${segments.join("/") || "plants"} /></header>
    ${!isReachable && html`<p id="offline" role="alert">The server does not answer. What you see may be outdated; the page keeps trying.</p>`}
    <main>${isSigningIn ? html`<${SignIn} action=${signInAction} />` : html`<${Page} key=${pageKey} segments=${segments} query=${query} />`}</main>
    <footer>The same through HTTP: <a href="openapi.json">the OpenAPI description</a>.</footer>`
}

// A file that is dropped outside a drop zone must not replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault())
}
render(html`<${App} />`, document.getElementById("app"))
