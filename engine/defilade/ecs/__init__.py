"""What a battle is made of: its model, its state and components, its events, and the esper world over them."""
