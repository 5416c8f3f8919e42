create or replace function kj.runs_of(schedule text, max_rows integer default 50)
returns setof kj.schedule_runs
language plpgsql stable security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_schedule(schedule);
begin
  return query select * from kj.schedule_runs v where v.id = any (array(
    select r.id from kernel.schedule_run r where r.schedule_id = target order by r.id desc limit max_rows
  )) order by v.id desc;
end $$;

comment on function kj.runs_of is 'A schedule''s latest runs, newest first, with those that were skipped.';
