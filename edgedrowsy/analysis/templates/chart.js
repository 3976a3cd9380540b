// The timeline: panels that share one stretch of time, and the ways to move it.

const SHORTEST_S = 2, LEFT = 84, RIGHT = 8, AXIS = 20, LANE = 21, UNKNOWN = 255
const TICKS_S = [0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400]

// The time of day if it is known, or else the time into the recording.
const clockShift = time => TRIP.clock.findLast(([from], index) => !index || from <= time)?.[1] ?? 0
function clock(time, unit = 0.1) {
  const tenths = Math.floor(10 * Math.abs(time + clockShift(time)) + 1e-3), hours = Math.floor(tenths / 36000)
  const text = `${TRIP.clock.length ? two(hours % 24) : hours}:${two(Math.floor(tenths / 600) % 60)}`
  return unit >= 60 && TRIP.clock.length ? text : `${text}:${two(Math.floor(tenths / 10) % 60)}` + (unit < 1 ? `.${tenths % 10}` : "")
}

async function unpack({bytes, scales}) {
  const packed = new Blob([Uint8Array.from(atob(bytes), letter => letter.charCodeAt(0))])
  const all = new Uint8Array(await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer())
  const size = all.length / Object.keys(scales).length
  return Object.fromEntries(Object.keys(scales).map((name, index) => [name, all.subarray(index * size, (index + 1) * size)]))
}

function chart(lines, panels, onView) {
  const begin = TRIP.start, end = begin + Math.max(TRIP.duration_s, 0.1), {step_s, scales} = TRIP.lines, host = byId("chart")
  let from = begin, to = end, width = 0, chosen = null, stride = 1, waiting = false
  const x = time => +(LEFT + (Math.min(Math.max(time, from), to) - from) / (to - from) * (width - LEFT - RIGHT)).toFixed(1)

  // A line's means, as [left, right, value], each a few pixels wide.
  function means(name) {
    const steps = lines[name] ?? [], [origin, unit] = scales[name] ?? [], points = []
    for (let first = stride * Math.floor((from - begin) / step_s / stride); first < steps.length && begin + first * step_s < to; first += stride) {
      let sum = 0, known = 0
      for (let index = first; index < first + stride; index++) if (steps[index] < UNKNOWN) sum += steps[index], known++
      points.push([x(begin + first * step_s), x(begin + (first + stride) * step_s), origin + unit * sum / known])
    }
    return points
  }

  function box(start, stop, y, height, attributes) {
    return stop >= from && start <= to && svg("rect", {x: x(start), width: Math.max(x(stop) - x(start), 3), y, height, ...attributes})
  }

  function lanes({lanes}) {
    return lanes.map(({name, line, spans}, index) => {
      const y = index * LANE + 3, height = LANE - 4
      const area = means(line).map(([left, right, share]) => share > 0 ? `M${left},${y + height}v${(-height * share).toFixed(1)}H${right}V${y + height}` : "")
      return [
        svg("text", {x: LEFT - 7, y: y + 13, "text-anchor": "end"}, name), box(from, to, y, height, {class: "lane"}),
        svg("path", {d: area.join(""), fill: "#0e7a78"}),
        ...(spans ?? []).map(({start, end, look, href, title}) => {
          const mark = box(start, end, y, height, look ? {class: `mark ${look}`, rx: 2} : {fill: "#0e7a78"})
          return mark && href ? svg("a", {href, tabindex: -1}, svg("title", {}, title), mark) : mark
        }),
      ]
    })
  }

  function plot({height, range: [low, high], ticks, unit, curves, limit}) {
    const y = value => +(height - 3 - (Math.min(Math.max(value, low), high) - low) / (high - low) * (height - 10)).toFixed(1)
    const across = (value, look) => svg("path", {class: look, d: `M${LEFT},${y(value)}H${width - RIGHT}`})
    const path = name => means(name).map(([left, right, value], index, all) =>
      isNaN(value) ? "" : isNaN(all[index - 1]?.[2]) ? `M${left},${y(value)}H${(left + right) / 2}` : `L${(left + right) / 2},${y(value)}`).join("")
    const shades = [1, 2, 3, 4].map(quarters => svg("path", {class: "mark unavailable", opacity: 0.06 * quarters,
      d: blind.map(([left, right, share]) => Math.round(4 * share) === quarters ? `M${left},0V${height}H${right}V0` : "").join("")}))
    return [
      shades, ticks.map(value => [across(value, "grid"), svg("text", {x: LEFT - 7, y: y(value) + 4, "text-anchor": "end"}, unit(value))]).flat(),
      curves.map(([name, colour]) => svg("path", {class: "line", style: `--c:${colour}`, d: path(name)})),
      limit && across(limit[0], "limit"),
    ]
  }

  let blind = []
  function draw(paperWidth) {
    width = paperWidth || Math.max(host.clientWidth, 200), waiting = false
    stride = Math.max(Math.round((to - from) / step_s / ((width - LEFT) / (to - from > 150 ? 3 : 1))), 1)
    blind = means("unavailable")
    const tick = TICKS_S.find(seconds => seconds / (to - from) * (width - LEFT) > 76) ?? to - from, times = []
    for (let time = Math.ceil((from + clockShift(from)) / tick) * tick - clockShift(from); time <= to; time += tick) times.push(time)
    for (const panel of panels) {
      const height = panel.height ?? panel.lanes.length * LANE + 2
      panel.drawing.replaceChildren()
      fill(panel.drawing, {viewBox: `0 0 ${width} ${height + AXIS}`},
        times.map(time => [svg("path", {class: "grid", d: `M${x(time)},0V${height + 3}`}),
          svg("text", {x: Math.min(x(time), width - 30), y: height + 15, "text-anchor": "middle"}, clock(time, tick))]),
        chosen && box(chosen.start, chosen.end, 0, height, {class: "chosen"}),
        panel.lanes ? lanes(panel) : plot(panel))
    }
    onView(from, to, stride * step_s)
  }

  function show(start, span) {
    span = Math.min(Math.max(span, SHORTEST_S), end - begin)
    from = Math.min(Math.max(start, begin), end - span), to = from + span
    if (!waiting) waiting = true, requestAnimationFrame(() => draw())
  }
  function zoom(factor, at = (from + to) / 2) {
    factor = Math.max(factor, SHORTEST_S / (to - from))
    show(at - (at - from) * factor, (to - from) * factor)
  }
  const move = share => show(from + share * (to - from), to - from)
  const controls = [
    ["Zoom in", "+", ["+", "="], () => zoom(0.5)],
    ["Zoom out", "−", ["-"], () => zoom(2)],
    ["Earlier", "←", ["ArrowLeft"], () => move(-0.25)],
    ["Later", "→", ["ArrowRight"], () => move(0.25)],
    ["Whole trip", "Whole trip", ["0"], () => show(begin, Infinity)],
  ]
  fill(byId("controls"), {}, controls.map(([name, sign, , onclick]) => html("button", {"aria-label": name, onclick}, sign)))
  byId("timeline").onkeydown = event => {
    const control = controls.find(([, , keys]) => keys.includes(event.key))
    if (control && !(event.ctrlKey || event.metaKey || event.altKey || event.target.matches("video"))) event.preventDefault(), control[3]()
  }
  for (const {drawing} of panels) {
    let held = null
    drawing.onpointerdown = event => held = [event.clientX, from]
    drawing.onpointerup = drawing.onpointercancel = () => held = null
    drawing.onpointermove = event => {
      if (!held || !event.buttons || Math.abs(event.clientX - held[0]) < 4) return
      drawing.setPointerCapture(event.pointerId)
      show(held[1] - (event.clientX - held[0]) / (width - LEFT - RIGHT) * (to - from), to - from)
    }
    drawing.onwheel = event => {
      const share = (event.clientX - drawing.getBoundingClientRect().left - LEFT) / (width - LEFT - RIGHT)
      if (event.ctrlKey || event.metaKey) event.preventDefault(), zoom(2 ** Math.max(Math.min(event.deltaY / 100, 1), -1), from + share * (to - from))
    }
  }
  addEventListener("resize", () => matchMedia("print").matches || draw())
  addEventListener("beforeprint", () => draw(760))
  addEventListener("afterprint", () => draw())
  draw()
  return incident => {
    const margin = Math.max(4, (incident.end - incident.start) / 2)
    chosen = incident
    show(incident.start - margin, incident.end - incident.start + 2 * margin)
  }
}
