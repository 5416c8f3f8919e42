create or replace function kernel.can_ask(here kernel.context, as_watched boolean default false)
returns boolean
language plpgsql stable
as $$
declare
  reviewer integer := (kernel.choose_reviewer(here)).reviewer_id;
begin
  return (as_watched or (here.level = 0 and not here.works_alone and not exists (
      select from kernel.turn t where t.context_id = here.id and t.ended_at is null and t.is_headless
    )))
    and exists (select from kernel.character c where c.id = reviewer and c.kind = 'human');
end $$;

comment on function kernel.can_ask is
  'Whether a person would answer a context''s question: one reviews it, and it is no child, loop pass, attempt or '
  'script''s run.';
