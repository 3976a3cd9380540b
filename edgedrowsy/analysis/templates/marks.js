// A reviewer's true and false. They stay in this browser until they are downloaded as labels.

const canBeMarked = incident => incident.kind !== "unavailable" && !incident.low_speed
const marks = new Map()
let areKept = true

// By the recording and the time in it, so that a mark outlasts a new analysis.
const markKey = incident => `edgedrowsy 1 ${TRIP.segments.find(s => s.name === incident.file).id} ${incident.file_time.slice(0, -2)} ${familyOf(incident)}`

function kept(action) {
  try {
    return action(localStorage)
  } catch {
    areKept = false
  }
}

function countMarks() {
  const all = TRIP.incidents.filter(canBeMarked), done = all.filter(incident => marks.get(incident)).length
  if (all.length) byId("marked").textContent = `${done} of ${all.length} marked. ` + (areKept ? "Marks stay in this browser only." : "This browser keeps no marks: download them before you leave.")
}

function markButtons(incident) {
  const words = ["True", "False"], pressed = () => words.map(word => marks.get(incident) === word)
  return canBeMarked(incident) && html("span", {class: "marks", role: "group", "aria-label": `Was the alert at ${clock(incident.start)} true?`, "data-of": incident.id},
    words.map((word, index) => html("button", {"aria-pressed": pressed()[index], onclick() {
      marks.set(incident, pressed()[index] ? "" : word)
      kept(store => store.setItem(markKey(incident), marks.get(incident)))
      document.querySelectorAll(`[data-of=${incident.id}] button`).forEach((button, n) => button.ariaPressed = pressed()[n % 2])
      countMarks()
    }}, word)))
}

// Each file gets its own part of an incident, on its own clock. What is unmarked is not scored.
function downloadMarks() {
  const rows = TRIP.incidents.filter(i => i.kind !== "unavailable").sort((a, b) => a.start - b.start).flatMap(incident => {
    const kind = {True: familyOf(incident), False: "false_alert"}[marks.get(incident)] ?? "unsure"
    return TRIP.segments.map(({name, shift_s, first_s, end_s}) => {
      const times = [Math.max(incident.start - shift_s, first_s), Math.min(incident.end - shift_s, end_s)]
      return [name.replace(/^(?=\s*[=+\-@])/, "./"), ...times.map(time => +time.toFixed(3)), kind]
    }).filter(([, start, end]) => end > start)
  })
  download(`${FOLDER}-labels.csv`, [["file", "start", "end", "kind"], ...rows])
}

for (const incident of TRIP.incidents.filter(canBeMarked)) marks.set(incident, kept(store => store.getItem(markKey(incident))))
