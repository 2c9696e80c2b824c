"""Small moves that keep a graph as it is, and bring its code to the form that is studied."""
