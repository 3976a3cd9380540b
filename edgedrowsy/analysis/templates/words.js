// What both pages say, and how they write times and numbers.

const byId = id => document.getElementById(id)

// Children that are strings stay text, whatever they hold.
function fill(element, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value
    else if (value != null) element.setAttribute(name, value)
  }
  element.append(...children.flat(2).filter(child => child || child === 0))
  return element
}
const html = (tag, ...rest) => fill(document.createElement(tag), ...rest)
const svg = (tag, ...rest) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest)
const small = (...children) => html("small", {}, ...children)

const two = number => String(number).padStart(2, "0")
const count = number => number.toLocaleString("en")
const several = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`
const percent = share => `${(100 * share).toFixed(share && share < 0.0995 ? 1 : 0)}%`
const dateAndTime = (iso, length = 21) => iso.slice(0, length).replace("T", " ")
const zoneOf = iso => iso.length > 23 ? `UTC${iso.slice(23).replace("+00:00", "")}` : "the camera's clock"

function length(seconds) {
  if (seconds > 0.001 && seconds < 0.05) return "< 0.1 s"
  if (seconds < 59.95) return `${+seconds.toFixed(1) || 0} s`
  const whole = Math.round(seconds), minutes = Math.round(seconds / 60)
  if (whole < 600) return `${Math.floor(whole / 60)} min` + (whole % 60 ? ` ${whole % 60} s` : "")
  if (minutes < 60) return `${minutes} min`
  if (minutes >= 6000) return `${count(Math.round(minutes / 60))} h`
  return `${Math.floor(minutes / 60)} h` + (minutes % 60 ? ` ${minutes % 60} min` : "")
}

const badge = (kind, hollow) => html("span", {class: `badge ${kind.replace(" ", "-")}${hollow ? " hollow" : ""}`}, kind)

const CAUSES = {
  eyes_shut: "Eyes shut",
  lids_drooping: "Lids drooping",
  lost_while_shut: "Eyes shut",
  fatigue: "Heavy lids and slow blinks",
  long_look_away: "Eyes off the road",
  many_glances: "Many glances off the road",
  no_face: "No face in view",
  eyes_hidden: "Eyes not visible",
  rarely_awake: "Eyes neither open nor shut",
  no_blinks: "Eyes that never blink, as in a photograph",
  frozen_picture: "Frozen picture",
  slow_frames: "Too few frames",
  stopped_clock: "The camera's clock stopped",
  not_recorded: "Nothing was recorded",
}

function describe({kind, cause, unavailable_s, low_speed}) {
  const lost = kind !== "unavailable" && unavailable_s ? `, and unavailable for ${length(unavailable_s)}` : ""
  const slow = kind === "unavailable" ? " At low speed, so not counted." : " At low speed, so no alert was given."
  return (cause ? `${CAUSES[cause] ?? "No frames came"}${lost}.` : "") + (low_speed ? slow : "")
}

const gravity = incident => KINDS.length * incident.low_speed + KINDS.indexOf(incident.kind)
const gravestFirst = (a, b) => gravity(a) - gravity(b) || b.duration_s + b.unavailable_s - a.duration_s - a.unavailable_s

function placeOf({latitude, longitude}) {
  if (latitude == null) return null
  const href = `https://www.openstreetmap.org/?mlat=${latitude}&mlon=${longitude}&zoom=15`
  return html("a", {href, class: "whole", target: "_blank", title: "Opens a map on the internet"}, `${latitude.toFixed(4)}, ${longitude.toFixed(4)}`)
}

// The columns that an incident has on both pages.
const INCIDENT = {
  what: {head: "Incident", wide: true, by: gravity, cell: i => [badge(i.kind, i.low_speed), " ", describe(i)]},
  lasted: {head: "Lasted", number: true, by: i => i.duration_s, cell: i => length(i.duration_s)},
  speed: {head: "Speed", number: true, by: i => i.speed_kmh, cell: i => i.speed_kmh == null ? "unknown" : `${Math.round(i.speed_kmh)} km/h`},
  place: {head: "Place", cell: placeOf},
}

function showMeanings(s) {
  const meanings = {
    unresponsive: `Eyes shut for ${s.unresponsive_s} s, or lost from view while shut, or still off the road ${s.respond_s} s after a warning.`,
    sleep: `Eyes shut for ${s.sleep_s} s. Lids that droop before or after count towards it.`,
    microsleep: `Eyes shut for ${s.microsleep_s} s.`,
    drowsy: `A high drowsiness score for ${s.drowsy_on_s} s, with lids that are heavy for this driver.`,
    distracted: `Eyes off the road for ${s.distracted_s} s, or for ${s.glances_s} s out of ${s.glances_window_s}.`,
    unavailable: "The driver's eyes could not be watched, so anything may have happened. That is not a safe result.",
  }
  fill(byId("meanings"), {}, KINDS.map(kind => [html("dt", {}, badge(kind)), html("dd", {}, meanings[kind])]),
    html("dt", {}, badge("low speed", true)),
    html("dd", {}, `Under ${s.min_speed_kmh} km/h no alert is given. Such incidents are drawn in outline, and count in no rate.`))
}

// Each is a name, a value (null if it was not measured), a remark, and whether it is alarming.
function showFigures(host, figures) {
  host.replaceChildren(...figures.map(([name, value, remark, alarming]) => html("div", {},
    html("dt", {}, name),
    html("dd", {class: alarming ? "alarm" : null}, value ?? small("not measured"), value != null && remark && small(remark)))))
}
