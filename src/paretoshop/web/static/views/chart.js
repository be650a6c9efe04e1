import {Field, Problems, Select, TimeField} from "../components/basics.js"
import {Gantt} from "../components/gantt.js"
import {formatChange, formatLabel, formatNumber, formatTime, serializeTime} from "../lib/format.js"
import {createSubmitHandler} from "../lib/hooks.js"
import {html, useMemo, useState} from "../lib/html.js"
import {updateQuery} from "../lib/routes.js"
import {findJob} from "../lib/timeline.js"

/** Every objective, with its change from `previousValues`. The optimised `objectives` come first. */
export function ObjectiveValues({values, units = {}, objectives = [], previousValues}) {
  const names = new Set([...objectives, ...Object.keys(values)].filter((name) => name in values))
  return html`<dl class="values" aria-label="Objectives">${[...names].map((name) => {
    const change = formatChange(values[name], previousValues?.[name])
    return html`<div data-objective=${name} class=${objectives.includes(name) ? "optimised" : ""}>
      <dt>${formatLabel(name)}</dt>
      <dd>${formatNumber(values[name])}<small> ${units[name]}</small></dd>
      ${change && html`<dd class=${change.startsWith("+") ? "worse" : "better"}>${change}</dd>`}
    </div>`
  })}</dl>`
}

function Selection({chart, activity, isPinned, editor}) {
  const {job, step, machine, start, end, uses, eligible} = activity
  const steps = chart.activities.filter((other) => other.job === job).toSorted((left, right) => left.step - right.step)
  const states = [activity.is_late && "late", activity.has_begun && "begun", isPinned && "pinned", uses].filter(Boolean)
  const submitMove = createSubmitHandler((form) => editor.move(activity, form.machine, form.start))
  return html`<section class="selection" aria-label="Selected operation">
    <p aria-live="polite"><strong>${job}${chart.is_routed && `, step ${step}`}</strong> on ${chart.machines[machine].name}${", "}
      ${formatTime(start, chart.is_dated)} to ${formatTime(end, chart.is_dated)}${states.map((state) => ` · ${state}`)}</p>
    <form class="fields" onSubmit=${submitMove}>
      ${steps.length > 1 && html`<${Select} label="Step" value=${step} onChange=${({target}) => updateQuery({step: target.value})}
        options=${steps.map((other) => [other.step, `${other.step}: ${chart.machines[other.machine].name}`])} />`}
      ${editor && !activity.has_begun && html`
        <${Select} key="${job} ${step}" name="machine" label="Machine" value=${chart.machines[machine].name}
          options=${eligible.map((index) => chart.machines[index].name)} />
        <${TimeField} name="start" label="Start" isDated=${chart.is_dated} value=${serializeTime(start, chart.is_dated)} required />
        <button>Move</button>
        <button type="button" onClick=${() => editor.setPin(activity, !isPinned)}>${isPinned ? "Unpin" : "Pin"}</button>`}
    </form>
  </section>`
}

/** `editor` has `move(activity, machineName, start)` and `setPin(activity, isPinned)`, if the plan can be edited. */
export function ChartView({chart, query, editor}) {
  const [searchProblems, setSearchProblems] = useState([])
  const selected = useMemo(() => {
    const steps = query.job ? chart.activities.filter(({job}) => job === query.job) : []
    return steps.find(({step}) => String(step) === query.step) ?? findJob(steps, query.job ?? "")
  }, [chart, query.job, query.step])
  const pinned = useMemo(() => {
    const keys = new Set(chart.revision?.pins.map((pin) => JSON.stringify(pin)))
    return chart.activities.filter(({job, step}) => keys.size && keys.has(JSON.stringify([job, step])))
  }, [chart])
  const select = (activity) => updateQuery({job: activity?.job, step: activity && String(activity.step)})
  const findOrder = createSubmitHandler(({text}, form) => {
    const activity = findJob(chart.activities, text)
    setSearchProblems(activity ? [] : [`No open order matches “${text}”.`])
    if (!activity) return
    select(activity)
    form.parentElement.querySelector(".gantt-plot").focus({preventScroll: true})
  })
  const moveActivity = ({activity, machine, start}) => editor.move(activity, chart.machines[machine].name, serializeTime(start, chart.is_dated))
  return html`<div>
    <form class="fields" role="search" onSubmit=${findOrder}><${Field} name="text" type="search" label="Find an order" required /><button>Find</button></form>
    <${Problems} problems=${searchProblems} />
    <${Gantt} chart=${chart} selected=${selected} pinned=${pinned} onSelect=${select} onMove=${editor && moveActivity}
      onTogglePin=${editor && ((activity) => editor.setPin(activity, !pinned.includes(activity)))} />
    ${selected && html`<${Selection} chart=${chart} activity=${selected} isPinned=${pinned.includes(selected)} editor=${editor} />`}
    ${editor && html`<p class="muted keyboard-help">Drag an operation to move it. On the chart: arrows select, Shift+←/→ swaps with a neighbour,
      ${" "}Shift+↑/↓ changes machine, P pins, + and − zoom, Ctrl+Z undoes, Ctrl+Shift+Z redoes.</p>`}
  </div>`
}
