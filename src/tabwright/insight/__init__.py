"""What can be found out about a model from labelled rows that it did not train on.

Every cost is bounded whatever the table's size: by samples whose sizes follow from modelled costs, so that
a seed gives the same findings on any machine.
"""
