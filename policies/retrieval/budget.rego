# METADATA
# description: Every budget must have room.
package esclusa.rules.retrieval.budget

import data.esclusa.lib.budgets

deny contains budgets.exceeded(overrun) if some overrun in input.overruns
