# METADATA
# description: Tells which of a command's arguments are files, outputs, scripts or mere text.
package arguments

import data.places
import data.programs

# These programs take a pattern or a script, which is no path. It is found only after the options
# that are given here, as a pattern for one option with its value. `\x00` parts two words.
options_before_the_script := {
	"grep": `-[EFHIPRachilnoqrsvwx]+|-[Einrw]*[ABCm]\x00?\d+|--(include|exclude|exclude-dir|color)=[^\x00]*`,
	"rg": `-[FHINPSUcilnoqsvwx]+|-[ABCm]\x00?\d+|(-[gtT]\x00|--(glob|type)[=\x00])[^\x00]*|--no-heading`,
	"sed": `-[nEr]+`,
	"awk": `-F\x00?[^\x00]+`,
	"jq": `-[cerSsM]+`,
}

script_at(use) := at if {
	words := programs.texts(use.arguments)
	options := sprintf(`^((%s)\x00)*`, [options_before_the_script[use.name]])
	at := strings.count(regex.find_n(options, concat("\u0000", array.concat(words, [""])), 1)[0], "\u0000")
	not startswith(words[at], "-")
	not use.arguments[at].glob
	not programs.has_option(array.slice(words, at, count(words)), ["-e", "-f", "--regexp", "--file"])
}

# A script can open files and run programs, so only plain ones pass.
has_unclear_script(command) if {
	use := programs.listed(command)
	use.name in {"sed", "awk", "jq"}
	not has_plain_script(use)
}

has_plain_script(use) if {
	at := script_at(use)
	is_plain(use.name, use.arguments[at].text)
	every file in array.slice(use.arguments, at + 1, count(use.arguments)) {
		not startswith(file.text, "-")
	}
}

is_plain("sed", script) if regex.match(`^(((\d+|\$|/[^/\\\[\n]*/)(,(\+?\d+|\$|/[^/\\\[\n]*/))?[pdq]|s/[^/\\\[\n]*/[^/\\\n]*/g?)(; ?|$))+$`, script)

is_plain("awk", script) if not regex.match(`(?s)getline|system|ENVIRON|ARGV|SYMTAB|@|\\\n|print.*[>|]`, script)

is_plain("jq", script) if not regex.match(`(^|[^.\w])(env|ENV|import|include|modulemeta)\b`, script)

# The arguments that may name files. For a program that is not listed, that is all of them.
files(command) := [argument |
	some at, argument in use.arguments
	not is_text(use, at)
] if {
	use := programs.listed(command)
} else := command.arguments

is_text(use, at) if at == script_at(use)

is_text(use, at) if {
	not use.arguments[at].glob
	use.entry.takes == "text"
}

is_text(use, at) if {
	use.arguments[0].text == "commit"
	use.name == "git"
	use.arguments[at - 1].text in {"-m", "-am"}
}

is_text(use, at) if {
	use.name in {"cut", "awk"}
	regex.match(`^(-[dF])?/$`, use.arguments[at].text)
}

# What a search leaves out.
is_text(use, at) if {
	use.name in {"grep", "rg"}
	regex.match(`^(!|--glob=!|--exclude=|--exclude-dir=)`, use.arguments[at].text)
	not contains(use.arguments[at].text, "..")
}

# The files that a listed program is told to write, as in `-o app`, `-oapp` or `--out=app`.
outputs(command) := {file |
	use := programs.listed(command)
	some at, argument in use.arguments
	startswith(argument.text, "-")
	some option in array.concat(data.output_options, object.get(use.entry, "outputs", []))
	file := value_of(option, use.arguments, at)
}

value_of(option, arguments, at) := arguments[at + 1] if {
	trim_left(arguments[at].text, "-") == trim_left(option, "-")
} else := object.union(arguments[at], {"text": value}) if {
	[[_, name, value]] := regex.find_all_string_submatch_n(`(?s)^-+([^=]+)=(.*)`, arguments[at].text, 1)
	name == trim_left(option, "-")
} else := object.union(arguments[at], {"text": substring(arguments[at].text, 2, -1)}) if {
	substring(arguments[at].text, 0, 2) == option
}

# Unlike rg, `grep -r` reads hidden and ignored files, which is what most secrets are.
greps_everything(command) if {
	use := programs.listed(command)
	use.name == "grep"
	words := programs.texts(use.arguments)
	programs.has_option(words, ["-r", "-R", "--recursive", "--dereference-recursive"])
	not includes_only_some(words)
	not searches_only_source(use)
}

includes_only_some(words) if {
	strings.any_prefix_match(words, "--include=")
	not "--" in words
	every word in words {
		not regex.match(`^--exclude($|=|-f)`, word)
	}
}

searches_only_source(use) if {
	folders := array.slice(use.arguments, script_at(use) + 1, count(use.arguments))
	not startswith(folders[0].text, "-")
	every folder in folders {
		places.is_source(folder.paths[0])
	}
}
