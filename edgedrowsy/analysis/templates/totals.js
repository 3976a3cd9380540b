// The fleet's trips, and their totals under a filter.

const UNKNOWN = "(unknown)"
const named = (names, values) => {
  const row = {}
  for (let index = 0; index < names.length; index++) row[names[index]] = values[index]
  return row
}
const searchable = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase()

const TRIPS = FLEET.trips.map((values, index) => {
  const trip = named(FLEET.trip, values)
  trip.rank = index + 1, trip.vehicle ??= UNKNOWN, trip.href = `${encodeURIComponent(trip.folder)}/report.html`
  trip.hours = trip.hours.map(([driver, time, driving_s, blind_s]) => ({driver: driver ?? UNKNOWN, time, driving_s, blind_s}))
  trip.driver = [...new Set(trip.hours.map(hour => hour.driver))].join("; ")
  trip.incidents = trip.incidents.map((values, index) => {
    const incident = named(FLEET.incident, values)
    incident.trip = trip, incident.number = index + 1, incident.time = incident.start_time, incident.driver ??= UNKNOWN
    return incident
  })
  return trip
})
const INCIDENTS = TRIPS.flatMap(trip => trip.incidents).sort(gravestFirst)

class Total {
  driving_s = 0
  blind_s = 0
  alerts = 0
  trips = 0
  kinds = KINDS.map(() => 0)
  constructor(name) { this.name = name }
  get rate() { return this.driving_s > 0 ? 3600 * this.alerts / this.driving_s : null }
  get blind() { return this.driving_s > 0 ? this.blind_s / this.driving_s : null }
}

function totals({words, driver, vehicle, kind, from, to, hour}) {
  const all = new Total(), groups = {drivers: new Map(), vehicles: new Map(), days: new Map(), hours: new Map()}
  const trips = [], incidents = new Set(), wanted = searchable(words).split(/\s+/).filter(Boolean)
  const group = (map, name) => map.get(name) ?? map.set(name, new Total(name)).get(name)
  let undated = 0
  for (const trip of TRIPS) {
    if (vehicle && trip.vehicle !== vehicle) continue
    const own = trip.total = new Total()
    const isFound = part => wanted.every(word => (part.text ??= searchable(`${trip.name} ${trip.vehicle} ${part.driver}`)).includes(word))
    const fits = part => (!driver || part.driver === driver) && isFound(part) && (!(from || to || hour) || part.time
      && part.time.slice(0, 10) >= from && (!to || part.time.slice(0, 10) <= to) && (!hour || part.time.slice(11, 13) === hour))
    const homes = ({driver, time}) => [all, own, group(groups.drivers, driver), group(groups.vehicles, trip.vehicle),
      ...time ? [group(groups.days, time.slice(0, 10)), group(groups.hours, time.slice(11, 13))] : []]
    for (const part of trip.hours.filter(fits)) {
      for (const total of homes(part)) {
        total.driving_s += part.driving_s, total.blind_s += part.blind_s, total.hasFace ||= trip.has_face
        if (total.last !== trip) total.last = trip, total.trips++
      }
    }
    const listed = trip.incidents.filter(incident => (!kind || incident.kind === kind) && fits(incident))
    for (const incident of listed) {
      incidents.add(incident)
      if (!incident.low_speed) for (const total of homes(incident)) total.alerts++, total.kinds[KINDS.indexOf(incident.kind)]++
    }
    if (own.trips && !trip.start_time) undated++
    if (own.trips && (!kind || listed.length || trip.worst === kind)) trips.push(trip)
  }
  return {all, ...groups, trips, undated, incidents: INCIDENTS.filter(incident => incidents.has(incident))}
}
