// Interpolated values become text nodes or properties, so text from users' files is never parsed as markup.
import htm from "../vendor/htm.js"
import {h} from "../vendor/preact.js"

export const html = htm.bind(h)
export {useEffect, useLayoutEffect, useMemo, useRef, useState} from "../vendor/hooks.js"
