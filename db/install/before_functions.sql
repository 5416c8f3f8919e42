-- Private functions are made afresh, so that their signatures can change freely. Public ones are
-- replaced in place, which keeps the grants on them and an operator's own views over them.
do $$
declare
  private regprocedure;
begin
  for private in
    select p.oid from pg_proc p
    where p.pronamespace in ('kernel'::regnamespace, 'kj_worker'::regnamespace)
      and not exists (select from pg_depend d where d.refclassid = 'pg_proc'::regclass and d.refobjid = p.oid)
  loop
    execute format('drop function %s', private);
  end loop;
end $$;
