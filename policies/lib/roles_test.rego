package esclusa.lib.roles_test

import data.esclusa.lib.roles

test_no_needed_role_admits_anyone if roles.satisfied([], [])

test_one_of_the_needed_roles_is_enough if roles.satisfied(["lead", "support"], ["support"])

test_other_roles_do_not_count if not roles.satisfied(["lead"], ["support"])
