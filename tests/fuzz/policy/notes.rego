# METADATA
# description: Remembers every output, so that a run's facts can be filled.
package esclusa.rules.result.notes

remember["note"] := input.result.output
