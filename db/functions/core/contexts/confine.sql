create or replace function kernel.confine(wanted kernel.context)
returns kernel.context
language plpgsql stable
as $$
declare
  here kernel.context := kernel.acting_context();
begin
  -- Reads in a folder run unasked, so without this a model could give a child any folder and read it.
  if here.id is not null and wanted.cwd is not null and (
    here.cwd is null or wanted.cwd ~ '/\.\.(/|$)' or not starts_with(wanted.cwd || '/', rtrim(here.cwd, '/') || '/')
  ) then
    raise 'a context cannot hand out the folder %, which is outside its own', wanted.cwd
      using errcode = 'KJ315',
        hint = 'use a folder inside your own, or say what you need so that a person can set it up';
  end if;
  wanted.sandbox := coalesce(wanted.sandbox, false) or coalesce(here.sandbox, false);
  wanted.planning := coalesce(wanted.planning, false) or coalesce(here.planning, false);
  if here.id is not null then
    wanted.workspace := here.workspace;
  end if;
  if here.ceiling is not null then
    wanted.level := greatest(wanted.level, here.level);
    wanted.ceiling := here.ceiling;
    wanted.bindings := array(select unnest(wanted.bindings) intersect select unnest(here.bindings) order by 1);
  end if;
  return wanted;
end $$;

comment on function kernel.confine is
  'Hold what a model''s shell or rc sets up to that context''s own folders, sandbox, plan mode and ceiling.';
