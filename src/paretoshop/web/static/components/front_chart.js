import {formatLabel, formatNumber} from "../lib/format.js"
import {html} from "../lib/html.js"

const PLOT = {left: 70, right: 410, top: 24, bottom: 200}  // within a viewBox of 420 × 240
const PADDING = 10

function createScale(values, from, to) {
  const min = values.reduce((left, right) => Math.min(left, right))
  const max = values.reduce((left, right) => Math.max(left, right))
  return {min, max, convert: (value) => from + ((to - from) * (value - min)) / (max - min || 1)}
}

/** `points` are {values, label, href}, where `values` follows `objectives`. The first two objectives are drawn. */
export function FrontChart({points, objectives}) {
  if (!points.length || objectives.length < 2) return null
  const x = createScale(points.map(({values}) => values[0]), PLOT.left + PADDING, PLOT.right - PADDING)
  const y = createScale(points.map(({values}) => values[1]), PLOT.bottom - PADDING, PLOT.top + PADDING)
  const renderPoint = ({values, label, href, isNamed}) => html`<a href=${href} tabindex="-1">
    <circle class=${isNamed ? "named" : ""} cx=${x.convert(values[0])} cy=${y.convert(values[1])} r=${isNamed ? 5.5 : 3.5}>
      <title>${[label, ...values.map(formatNumber)].filter(Boolean).join(" · ")}</title>
    </circle></a>`
  return html`<svg class="front" viewBox="0 0 420 240" role="img" aria-label="The front">
    <path d="M${PLOT.left} ${PLOT.top}V${PLOT.bottom}H${PLOT.right}" />
    <text x=${PLOT.left} y=${PLOT.top - PADDING} text-anchor="middle">${formatLabel(objectives[1])}</text>
    <text x=${PLOT.left - 4} y=${PLOT.top + 14} text-anchor="end">${formatNumber(y.max)}</text>
    <text x=${PLOT.left - 4} y=${PLOT.bottom - 6} text-anchor="end">${formatNumber(y.min)}</text>
    <text x=${PLOT.left} y=${PLOT.bottom + 16}>${formatNumber(x.min)}</text>
    <text x=${PLOT.right} y=${PLOT.bottom + 16} text-anchor="end">${formatNumber(x.max)}</text>
    <text x=${(PLOT.left + PLOT.right) / 2} y=${PLOT.bottom + 30} text-anchor="middle">${formatLabel(objectives[0])}</text>
    ${points.toSorted((left, right) => Boolean(left.isNamed) - Boolean(right.isNamed)).map(renderPoint)}
  </svg>`
}
