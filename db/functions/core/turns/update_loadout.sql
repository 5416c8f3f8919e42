create or replace function kernel.update_loadout(target bigint)
returns void
language plpgsql
as $$
declare
  here kernel.context := (select c from kernel.context c where c.id = target);
  wanted text[] := array(
    select distinct b collate "C" from unnest(here.bindings || '{ask,delegate,tasks,web_search}') b order by 1
  );
begin
  -- A loadout that someone has narrowed stays as narrow as it is.
  if here.ceiling is not null or not here.bindings @> '{edit,fetch,glob,grep,kj,read,shell,write}' then
    wanted := here.bindings;
  end if;
  update kernel.context c set has_first_loadout = false, bindings = wanted where c.id = target;
  perform kernel.note_change(target, 'changed', jsonb_build_object('bindings', wanted)) where wanted <> here.bindings;
end $$;

comment on function kernel.update_loadout is
  'Give a locked context that has all the tools of the first release the ones that have been added since.';
