"""The commands that change a battle, and the methods that give them. Carrying them out is `battle`'s job."""
