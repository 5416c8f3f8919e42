create or replace function kernel.is_own(here kernel.context, ref text, may_be_new boolean)
returns boolean
language plpgsql stable
as $$
declare
  home bigint := kernel.home_of(here.id);
  target bigint;
begin
  target := case when ref = '.' then here.id else kernel.find_context(ref) end;
  return ref = '.' or exists (
    with recursive above (id) as (
      select target
      union all
      select parent.id
      from above join kernel.context c using (id) join kernel.context parent on parent.id = c.parent_id
      where c.creator_id in (here.performer_id, parent.performer_id)
    )
    select from above where kernel.home_of(above.id) = home
  );
exception
  when sqlstate 'KJ303' then return may_be_new;
  when sqlstate 'KJ000' then return false;
end $$;

comment on function kernel.is_own is
  'Whether a name is a context itself, one that it or its children made, or one that it is about to make.';
