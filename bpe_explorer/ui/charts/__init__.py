"""The charts that the panels show. Their numbers and axes come from `figures/`, which the SVG charts share.

step_chart, step_curves                 the Chart panel: three measures against the step
frequency_curve                         the Story panel: one token's count at each step
bar_chart, size_chart, compare_chart    the Compare tab's two charts, which pyqtgraph draws
"""
