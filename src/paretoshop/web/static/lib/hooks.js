import {callApi} from "./api.js"
import {useEffect, useRef, useState} from "./html.js"

const RETRY_INTERVAL_MS = 1000

/**
 * GET `path`, and again when `version` changes or after `getPollInterval(data)` ms. An unreachable server is retried.
 * The data of another path is never returned. `isCurrent` is false while the data of an earlier version is.
 */
export function useResource(path, {version, getPollInterval} = {}) {
  const [state, setState] = useState({})
  const [reloadCount, setReloadCount] = useState(0)
  const key = JSON.stringify([version, reloadCount])
  useEffect(() => {
    let isCancelled = !path
    let timer
    async function load() {
      if (isCancelled) return
      try {
        const data = await callApi("GET", path)
        if (isCancelled) return
        setState({path, key, data})
        const interval = getPollInterval?.(data)
        if (interval) timer = setTimeout(load, interval)
      } catch (error) {
        if (error.status === 0) timer = setTimeout(load, RETRY_INTERVAL_MS)
        else if (!isCancelled) setState({path, key, error})
      }
    }
    load()
    return () => {
      isCancelled = true
      clearTimeout(timer)
    }
  }, [path, key])
  const {data, error} = state.path === path ? state : {}
  return {data, error, isCurrent: state.key === key, reload: () => setReloadCount((count) => count + 1)}
}

/**
 * `run(task)` clears the last outcome, and records the messages that `task` returns or its error. It then calls
 * `onSettled`. A call while another is pending is ignored, so a double click acts once.
 */
export function useAction(onSettled) {
  const [state, setState] = useState({})
  const isPending = useRef(false)
  async function run(task) {
    if (isPending.current) return
    isPending.current = true
    setState({isBusy: true})
    try {
      const result = await task()
      setState({messages: Array.isArray(result) ? result : []})
    } catch (error) {
      setState({problems: error.problems ?? [error.message]})
    }
    isPending.current = false
    onSettled?.()
  }
  return {...state, run}
}

export function useEventListener(target, type, listener) {
  const latestListener = useRef()
  latestListener.current = listener
  useEffect(() => {
    const callListener = (event) => latestListener.current(event)
    target.addEventListener(type, callListener)
    return () => target.removeEventListener(type, callListener)
  }, [target, type])
}

/** Return a submit handler that passes the form's fields and the form to `handler`. */
export function createSubmitHandler(handler) {
  return (event) => {
    event.preventDefault()
    handler(Object.fromEntries(new FormData(event.currentTarget, event.submitter)), event.currentTarget)
  }
}
