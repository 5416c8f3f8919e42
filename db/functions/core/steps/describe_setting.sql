create or replace function kernel.describe_setting(job kernel.job)
returns jsonb
language plpgsql stable
as $$
declare
  here kernel.context := (select c from kernel.context c where c.id = job.context_id);
  requester integer := coalesce(
    (select requester_id from kernel.turn where id = job.turn_id), (job.argument ->> 'requester')::integer
  );
begin
  return jsonb_build_object(
    'id', here.uid, 'type', here.type, 'cwd', here.cwd, 'performer_id', here.performer_id,
    'performer', kernel.name_of(here.performer_id), 'requester', kernel.name_of(coalesce(requester, here.creator_id)),
    'reviewer', kernel.name_of((kernel.choose_reviewer(here)).reviewer_id), 'environment', here.environment,
    'turn', job.turn_id, 'trace', job.trace,
    'line_tags', exists (select from kernel.cast c where c.role = here.type and c.line_tags),
    'home', (select c.uid from kernel.context c where c.id = (select kernel.home_of(here.id)))
  );
end $$;

comment on function kernel.describe_setting is 'The context that a job belongs to, and who is involved in it.';
