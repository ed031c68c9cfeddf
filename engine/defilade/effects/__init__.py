"""What a weapon can do in place of shooting: one `EFFECT` a file. See `defilade.ecs.weapon_effects`."""
