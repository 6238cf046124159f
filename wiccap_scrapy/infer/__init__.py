"""Infers an ordinary rule from pages alone, after the RoadRunner paper of Crescenzi, Mecca and Merialdo."""
