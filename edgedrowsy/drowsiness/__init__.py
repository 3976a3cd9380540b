"""The paper's "drowsiness" module, streamed: a 30 Hz clock, an encoder, a ring pool, a head."""
