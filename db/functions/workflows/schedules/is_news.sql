create or replace function kernel.is_news(note text)
returns boolean
language sql immutable
as $$ select (note !~* '(^|\n|[.!] +)[*_` ]*nothing to report[.!*_` ]*$') is true $$;

comment on function kernel.is_news is 'Whether a run left a closing note that does not end with "Nothing to report."';
