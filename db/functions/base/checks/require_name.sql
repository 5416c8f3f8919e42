create or replace function kernel.require_name(noun text, name text)
returns text
language plpgsql immutable
as $$
begin
  if name is null or length(name) not between 1 and 100
    or name ~ '^[-. ]| $|\.parent$|[\u0001-\u001f\u007f-\u009f]' then
    raise '% cannot be a %', coalesce(to_json(left(name, 120))::text, 'null'), noun
      using errcode = 'KJ001', hint = 'use 1 to 100 printable characters; do not start with "-", "." or a space, '
        'or end with a space or ".parent"';
  end if;
  return name;
end $$;

comment on function kernel.require_name is
  'Return a name that is safe to show and cannot be taken for a flag or for ".".';
