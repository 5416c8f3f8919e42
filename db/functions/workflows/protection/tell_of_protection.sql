create or replace function kernel.tell_of_protection(globs text[])
returns text
language sql immutable
as $$
  select 'Files that match ' || nullif(array_to_string(globs, ' or '), '')
    || ' are put back as they were before the check runs, so any that you add, change or delete will not count.'
$$;

comment on function kernel.tell_of_protection is 'What a model is told of the protected files. Null if there are none.';
