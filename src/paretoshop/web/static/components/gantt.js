import {formatTime, shortenName} from "../lib/format.js"
import {html, useLayoutEffect, useMemo, useRef, useState} from "../lib/html.js"
import * as timeline from "../lib/timeline.js"

const ROW_HEIGHT_PX = 28
const BAR_MARGIN_PX = 3
const BAR_HEIGHT_PX = ROW_HEIGHT_PX - 2 * BAR_MARGIN_PX
const CHARACTER_WIDTH_PX = 7
const MIN_DRAG_DISTANCE_PX = 4
const MAX_PICK_DISTANCE_PX = 4
const ZOOM_FACTOR = 2
const SCROLL_STEPS = 1000

function useWidth(reference) {
  const [width, setWidth] = useState(0)
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => requestAnimationFrame(() => setWidth(entry.contentRect.width)))
    observer.observe(reference.current)
    return () => observer.disconnect()
  }, [])
  return width
}

const getBarTop = (machine) => machine * ROW_HEIGHT_PX + BAR_MARGIN_PX
const getBarClass = ({kind, is_late, has_begun}) => `${kind}${is_late ? " late" : ""}${has_begun ? " begun" : ""}`

function formatPath(bars, top, height) {
  return bars.map(({activity, x, width}) => `M${x} ${top(activity.machine)}h${width}v${height}h${-width}z`).join("")
}

function renderBar({activity, x, width}, isDated) {
  const {job = activity.kind, step, start, end} = activity
  const label = activity.kind === "job" && shortenName(job, Math.floor((width - 3 * BAR_MARGIN_PX) / CHARACTER_WIDTH_PX))
  return html`<g class=${getBarClass(activity)} data-job=${activity.job} data-step=${step}>
    <title>${job}: ${formatTime(start, isDated)} to ${formatTime(end, isDated)}</title>
    <rect x=${x} y=${getBarTop(activity.machine)} width=${width} height=${BAR_HEIGHT_PX} />
    ${label && html`<text x=${x + BAR_MARGIN_PX} y=${getBarTop(activity.machine) + 15}>${label}</text>`}
  </g>`
}

/** The layer that does not depend on the selection or a drag. */
function renderActivities(chart, viewport, width) {
  const closedIntervals = chart.machines.flatMap(({closed}, machine) =>
    closed.flatMap((start, index) => (index % 2 ? [] : {machine, start, end: closed[index + 1]})),
  )
  const closedBars = Object.values(timeline.layOutBars(closedIntervals, viewport, width)).flat()
  const {bars, narrowBars} = timeline.layOutBars(chart.activities, viewport, width)
  const narrowGroups = Object.entries(Object.groupBy(narrowBars, ({activity}) => getBarClass(activity)))
  return html`<g>
    ${bars.map((bar) => renderBar(bar, chart.is_dated))}
    ${narrowGroups.map(([name, group]) => html`<g class=${name}><path d=${formatPath(group, getBarTop, BAR_HEIGHT_PX)} /></g>`)}
    <path class="closed" d=${formatPath(closedBars, (machine) => machine * ROW_HEIGHT_PX, ROW_HEIGHT_PX)} />
  </g>`
}

/** `onMove({activity, machine, start})` and `onTogglePin` are omitted for a plan that cannot be edited. */
export function Gantt({chart, selected, pinned, onSelect, onMove, onTogglePin}) {
  const plotReference = useRef()
  const width = useWidth(plotReference)
  const extent = useMemo(() => timeline.getExtent(chart), [chart])
  const rows = useMemo(() => timeline.groupByMachine(chart), [chart])
  const initialViewport = useMemo(() => timeline.getInitialViewport(chart, width), [width])
  const [requestedViewport, setViewport] = useState(null)
  const [drag, setDrag] = useState(null)
  const viewport = timeline.clampViewport(requestedViewport ?? initialViewport, extent)
  const activityLayer = useMemo(() => width > 0 && renderActivities(chart, viewport, width), [chart, viewport.start, viewport.span, width])
  useLayoutEffect(() => {
    if (!selected || !width) return
    setViewport(timeline.revealActivity(viewport, selected))
    const body = plotReference.current.parentElement
    const top = selected.machine * ROW_HEIGHT_PX
    body.scrollTop = Math.min(top, Math.max(body.scrollTop, top + ROW_HEIGHT_PX - body.clientHeight))
  }, [selected, width > 0])

  const timePerPixel = viewport.span / width
  const getX = (time) => (time - viewport.start) / timePerPixel
  const zoom = (factor) => setViewport(timeline.zoomViewport(viewport, factor, selected?.start ?? viewport.start))
  function locatePointer({clientX, clientY}) {
    const {left, top} = plotReference.current.getBoundingClientRect()
    return {x: clientX - left, machine: Math.floor((clientY - top) / ROW_HEIGHT_PX), y: clientY - top}
  }
  function handlePointerDown(event) {
    if (event.button !== 0) return
    const origin = locatePointer(event)
    const findActivity = (margin) => rows[origin.machine]?.find(({start, end}) => getX(start) - margin <= origin.x && origin.x <= getX(end) + margin)
    const activity = findActivity(0) ?? findActivity(MAX_PICK_DISTANCE_PX)
    // A finger always pans, since it cannot aim at a gap between bars.
    const canMove = activity && onMove && !activity.has_begun && event.pointerType !== "touch"
    event.currentTarget.setPointerCapture(event.pointerId)
    setDrag({origin, activity, canMove, viewport})
  }
  function updateDrag(event) {
    const {x, y, machine} = locatePointer(event)
    if (!drag.hasMoved && Math.hypot(x - drag.origin.x, y - drag.origin.y) < MIN_DRAG_DISTANCE_PX) return drag
    const shift = (x - drag.origin.x) * timePerPixel
    if (!drag.canMove) {
      setViewport({...drag.viewport, start: drag.viewport.start - shift})
      return {...drag, hasMoved: true}
    }
    const isVertical = Math.abs(x - drag.origin.x) < MIN_DRAG_DISTANCE_PX
    const start = isVertical ? drag.activity.start : timeline.snapTime(drag.activity.start + shift, viewport, width, chart.is_dated)
    const target = {activity: drag.activity, machine: Math.min(Math.max(machine, 0), rows.length - 1), start: Math.max(chart.now, start)}
    return {...drag, hasMoved: true, target}
  }
  function handlePointerUp(event) {
    if (!drag) return
    const {activity, hasMoved, target} = updateDrag(event)
    setDrag(null)
    if (target || !hasMoved) onSelect(activity)
    if (target) onMove(target)
  }
  function handleKeyDown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return
    const {key} = event
    if (key.startsWith("Arrow") && !selected) onSelect(rows.flat()[0])
    else if (key.startsWith("Arrow") && !event.shiftKey) onSelect(timeline.findNeighbor(rows, selected, key) ?? selected)
    else if (key.startsWith("Arrow")) {
      const move = timeline.getKeyboardMove(rows, selected, key)
      if (move) onMove?.(move)
    } else if (key.toLowerCase() === "p" && selected) onTogglePin?.(selected)
    else if (key === "+" || key === "-") zoom(key === "+" ? 1 / ZOOM_FACTOR : ZOOM_FACTOR)
    else if (key === "Escape" && drag) setDrag(null)
    else if (key === "Escape") onSelect(undefined)
    else return
    event.preventDefault()
  }

  const renderOutlines = (activities, name) => Object.values(timeline.layOutBars(activities, viewport, width)).flat().map((bar) => html`
    <rect class=${name} x=${bar.x} y=${getBarTop(bar.activity.machine)} width=${bar.width} height=${BAR_HEIGHT_PX} />`)
  const target = drag?.target
  const ghost = target && {machine: target.machine, start: target.start, end: target.start + target.activity.end - target.activity.start}
  const eligibleMachines = (target?.activity ?? (onMove && selected))?.eligible ?? []
  const ticks = width > 0 ? timeline.listTicks(viewport, width, chart.is_dated) : []
  const height = rows.length * ROW_HEIGHT_PX
  const hiddenSpan = extent.span - viewport.span
  return html`<div class="gantt">
    <div class="gantt-axis">${ticks.map(({time, label}) => html`<span style=${{left: `${getX(time)}px`}}>${label}</span>`)}</div>
    <div class="gantt-body">
      <ul>${chart.machines.map(({name}) => html`<li title=${name}>${name}</li>`)}</ul>
      <div ref=${plotReference} class="gantt-plot" tabindex="0" role="application" aria-label="Chart" onKeyDown=${handleKeyDown}
          onPointerDown=${handlePointerDown} onPointerMove=${(event) => drag && setDrag(updateDrag(event))}
          onPointerUp=${handlePointerUp} onPointerCancel=${() => setDrag(null)}>
        ${width > 0 && html`<svg width=${width} height=${height}>
          <g>${eligibleMachines.map((machine) => html`<rect class="eligible" y=${machine * ROW_HEIGHT_PX} width=${width} height=${ROW_HEIGHT_PX} />`)}</g>
          <path class="grid" d=${ticks.map(({time}) => `M${getX(time)} 0v${height}`).join("")} />
          ${activityLayer}
          <g class="overlay">
            ${renderOutlines(pinned, "pinned")}
            ${selected && renderOutlines(chart.activities.filter(({job}) => job === selected.job), "same-job")}
            ${selected && renderOutlines([selected], "selected")}
            ${ghost && renderOutlines([ghost], eligibleMachines.includes(ghost.machine) ? "ghost" : "ghost refused")}
          </g>
        </svg>`}
      </div>
    </div>
    <div class="toolbar">
      <button aria-label="Zoom in" onClick=${() => zoom(1 / ZOOM_FACTOR)}>+</button>
      <button aria-label="Zoom out" onClick=${() => zoom(ZOOM_FACTOR)}>−</button>
      <button onClick=${() => setViewport(extent)}>Whole plan</button>
      <input type="range" aria-label="Scroll in time" max=${SCROLL_STEPS} disabled=${hiddenSpan <= 0}
        value=${hiddenSpan > 0 ? (SCROLL_STEPS * (viewport.start - extent.start)) / hiddenSpan : 0}
        onInput=${({target}) => setViewport({...viewport, start: extent.start + (hiddenSpan * target.value) / SCROLL_STEPS})} />
      <span class="muted">${formatTime(target?.start ?? viewport.start, chart.is_dated)}</span>
    </div>
    <ul class="legend">${["on time", "late", "setup", "service", "closed", "pinned"].map((name) => html`<li class=${name.replace(" ", "-")}>${name}</li>`)}</ul>
  </div>`
}
