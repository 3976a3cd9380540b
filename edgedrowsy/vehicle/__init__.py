"""Outputs to a vehicle: `vehicle.mqtt.MqttOutput` and `vehicle.can_bus.CanOutput`."""
