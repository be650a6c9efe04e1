import {deleteFile} from "../lib/api.js"
import {html, useState} from "../lib/html.js"
import {formatRoute} from "../lib/routes.js"

export function Problems({problems}) {
  if (!problems?.length) return null
  return html`<ul class="problems" role="alert">${problems.map((text) => html`<li>${text}</li>`)}</ul>`
}

export function Notes({notes, kind = "notes"}) {
  return notes?.length ? html`<ul class=${kind}>${notes.map((text) => html`<li>${text}</li>`)}</ul>` : null
}

/** The outcome of `useAction`: its messages or its problems, never both. */
export function Outcome({action}) {
  return html`<${Problems} problems=${action.problems} /><div role="status"><${Notes} notes=${action.messages} kind="success" /></div>`
}

/** Stands in for a `useResource` that has no data. */
export function Placeholder({resource}) {
  return resource.error ? html`<${Problems} problems=${resource.error.problems} />` : html`<p class="muted">Loading…</p>`
}

export function Panel({title, children, ...attributes}) {
  return html`<section class="panel" aria-label=${title} ...${attributes}><h2>${title}</h2>${children}</section>`
}

/** `tabs` has a label for each path. */
export function Tabs({label, tabs, currentPath}) {
  return html`<nav class="tabs" aria-label=${label}>
    ${Object.entries(tabs).map(([path, text]) => html`
      <a href=${formatRoute(path)} aria-current=${path === currentPath ? "page" : undefined}>${text}</a>`)}
  </nav>`
}

export function Field({label, children, ...attributes}) {
  return html`<label><span>${label}</span>${children ?? html`<input ...${attributes} />`}</label>`
}

/** `options` are values or [value, label] pairs. A selection survives re-rendering until `value` changes. */
export function Select({label, options, value, ...attributes}) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]))
  return html`<${Field} label=${label}><select key=${value} aria-label=${label} ...${attributes}>
    ${pairs.map(([option, text]) => html`
      <option key=${option} value=${option} defaultSelected=${String(option) === String(value)}>${text}</option>`)}
  </select><//>`
}

export function TimeField({isDated, value, ...attributes}) {
  const text = String(value ?? "")
  const defaultValue = isDated ? text.replace(" ", "T").slice(0, "YYYY-MM-DDTHH:MM".length) : text
  return html`<${Field} key=${defaultValue} type=${isDated ? "datetime-local" : "text"} defaultValue=${defaultValue} ...${attributes} />`
}

/** Takes only the files that are dropped on it or picked in it. */
export function DropZone({label, onFiles, multiple = true, accept}) {
  const [isActive, setActive] = useState(false)
  function handleDrop(event) {
    event.preventDefault()
    setActive(false)
    if (event.dataTransfer.files.length) onFiles([...event.dataTransfer.files])
  }
  function handleChange({target}) {
    const files = [...target.files]
    target.value = ""  // so that the same file can be picked again
    if (files.length) onFiles(files)
  }
  return html`<label class="drop-zone ${isActive ? "active" : ""}"
      onDragOver=${() => setActive(true)} onDragLeave=${() => setActive(false)} onDrop=${handleDrop}>
    <span>${label}</span><input type="file" multiple=${multiple} accept=${accept} onChange=${handleChange} />
  </label>`
}

export function FileList({names, directoryPath, action}) {
  return html`<ul class="chips">${names.map((name) => html`<li key=${name}>${name}${action && html`
    <button aria-label="Remove ${name}" onClick=${() => action.run(() => deleteFile(directoryPath, name))}>×</button>`}</li>`)}
  </ul>`
}
