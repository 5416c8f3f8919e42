create or replace function kernel.require_title(title text)
returns void
language plpgsql immutable
as $$
begin
  if coalesce(title, '') !~ '\S' then
    raise 'the task has no title' using errcode = 'KJ411', hint = 'say what is to be done';
  end if;
end $$;

comment on function kernel.require_title is 'Refuse a task that says nothing.';
