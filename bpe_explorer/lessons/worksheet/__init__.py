"""A worksheet asks a student to train BPE on a small corpus by hand. Its answer key shows each round.

rounds.py works the rounds out, rules.py words the rules that the student must follow, and pages.py writes the
two HTML files from the templates in `resources/worksheet/`.
"""
