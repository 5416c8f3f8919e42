create or replace function kernel.is_at_work(root bigint)
returns boolean
language sql stable
as $$
  select exists (
    select from kernel.descendants(root) below join kernel.turn t on t.context_id = below.id
    where t.ended_at is null or exists (select from kernel.assignment j where j.turn_id = t.id and j.owes_report)
  )
$$;

comment on function kernel.is_at_work is
  'Whether a turn is live in a context or below it, or a child''s report is still to come, which may start another.';
