create or replace function kernel.finish_install(
  version text, migration text, digest text, applied text[], views text[]
)
returns void
language plpgsql
as $$
declare
  ours regnamespace[] := array['kj', 'kj_worker', 'kernel']::regnamespace[];
  retired text;
  definer regprocedure;
begin
  -- Whatever this transaction did not write belongs to an earlier release. Never by cascade: if an
  -- operator's own view depends on one of these, the whole upgrade is refused instead.
  select string_agg(p.oid::regprocedure::text, ', ') into retired from pg_proc p
  where p.pronamespace = any (ours) and p.prorettype <> 'trigger'::regtype and p.xmin <> pg_current_xact_id()::xid;
  if retired is not null then
    execute 'drop function ' || retired;
  end if;
  select string_agg(format('%I.%I', schemaname, viewname), ', ') into retired from pg_views
  where schemaname = any (ours::text[]) and schemaname || '.' || viewname <> all (views);
  if retired is not null then
    execute 'drop view ' || retired;
  end if;
  -- A path that does not name the caller's temporary schema has it first, where a domain called `text` would run the
  -- caller's code with the owner's rights.
  for definer in select p.oid from pg_proc p where p.pronamespace = any (ours) and p.prosecdef loop
    execute format('alter function %s set search_path = pg_catalog, pg_temp', definer);
  end loop;
  revoke execute on all functions in schema kj, kj_worker, kernel from public;
  perform case when l.is_node then kernel.grant_node(l.role_name) else kernel.admit(l.role_name) end
  from kernel.login l join pg_roles r on r.rolname = l.role_name where not l.is_service;
  perform kernel.admit_reader(r.rolname) from kernel.reader join pg_roles r on r.rolname = role_name
  where not exists (select from kernel.login l where l.role_name = r.rolname);

  insert into schema_migrations select unnest(applied);
  delete from kernel.release;
  insert into kernel.release values (true, version, migration, digest);
end $$;

comment on function kernel.finish_install is
  'Drop what this release no longer defines, close the rest to PUBLIC, and record the release.';
