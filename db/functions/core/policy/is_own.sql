create or replace function kernel.is_own(here kernel.context, ref text, may_be_new boolean)
returns boolean
language plpgsql stable
as $$
declare
  home bigint := kernel.home_of(here.id);
  target bigint;
begin
  target := case when ref = '.' then here.id else kernel.find_context(ref) end;
  return ref = '.' or coalesce(target in (here.id, home) or exists (
    select from kernel.context c
    where c.id = target and home = kernel.home_of(c.parent_id) and c.creator_id = here.performer_id
  ), false);
exception
  when sqlstate 'KJ303' then return may_be_new;
  when sqlstate 'KJ000' then return false;
end $$;

comment on function kernel.is_own is
  'Whether a name is a context itself, or a child that its performer made or is about to make.';
