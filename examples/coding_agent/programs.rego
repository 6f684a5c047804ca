# METADATA
# description: Reads one command of `input.shell` against the list of commands in data.yaml.
package programs

import data.places

# The command as its entry sees it, without the program's folder or its launcher.
listed(command) := {"name": name, "entry": entry, "arguments": arguments} if {
	words := array.concat([program(command)], texts(command.arguments))
	at := max(starts(words))
	name := words[at]
	entry := data.commands[name]
	arguments := array.slice(command.arguments, at, count(words))
}

program(command) := trim_prefix(path, folder) if {
	path := trim_prefix(command.program, "./")
	some folder in data.program_folders
	startswith(path, folder)
} else := command.program

starts(words) := {0} | {at |
	some at in [1, 2, 3, 4]
	concat(" ", array.slice(words, 0, at)) in data.launchers[data.commands[words[at]].launcher]
}

texts(arguments) := [argument.text | some argument in arguments]

runs_unasked(command) if command.program == ""

runs_unasked(command) if {
	use := listed(command)
	words := texts(use.arguments)
	some lead in array.concat([""], object.get(use.entry, "before", []))
	some form in object.get(use.entry, "only", ["..."])
	has_form(words, regex.find_n(`\S+`, concat(" ", [lead, form]), -1))
	not may_outgrow(form, use.arguments)
	options := [word | some word in words; not has_its_value(word, use.entry)]
	not has_option(options, object.get(use.entry, "unless", []))
	not has_other_target(words, use.entry)
}

has_form(words, form) if {
	fixed := [part | some part in form; not endswith(part, "...")]
	every at, part in fixed {
		is_word(part, words[at])
	}
	every word in array.slice(words, count(fixed), count(words)) {
		may_repeat(form[count(fixed)], word)
	}
}

# A wildcard stands for any number of words.
may_outgrow(form, arguments) if {
	not endswith(form, "...")
	some argument in arguments
	argument.glob
}

may_repeat("...", _)

may_repeat(part, word) if is_word(trim_suffix(part, "..."), word)

is_word(part, word) if word in split(part, "|")

is_word(part, word) if places.is_any([each | some each in split(part, "|"); contains(each, "*")], word)

# The letters of -DTYPE=Debug are no bundle of options.
has_its_value(word, entry) if substring(word, 0, 2) in entry.valued

has_option(words, options) if {
	some word in words
	startswith(word, "-")
	some option in options
	is_option(word, option)
}

has_option(words, options) if {
	some word in words
	places.is_any([option | some option in options; contains(option, "*")], word)
}

is_option(word, option) if {
	count(option) == 2
	contains(regex.find_n(`^-[\w.]*`, word, 1)[0], substring(option, 1, 1))
}

is_option(word, option) if {
	count(option) > 2
	startswith(trim_left(word, "-"), trim_left(option, "-"))
}

is_option(word, option) if {
	regex.match(`^--\w`, word)
	startswith(option, split(word, "=")[0])
}

has_other_target(words, entry) if {
	targets := entry.targets
	some at, word in words
	not startswith(word, "-")
	not places.is_any(targets, word)
	not follows(words, at, object.get(entry, "valued", []))
}

follows(words, at, options) if words[at - 1] in options
