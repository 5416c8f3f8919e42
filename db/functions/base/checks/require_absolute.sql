create or replace function kernel.require_absolute(path text)
returns text
language plpgsql immutable
as $$
begin
  if path not like '/%' then
    raise 'the path % is relative', to_json(path)
      using errcode = 'KJ002', hint = 'give an absolute path, since workers do not share your current folder';
  end if;
  return path;
end $$;

comment on function kernel.require_absolute is 'Return a path that is absolute or null.';
