create or replace function kernel.choose_reviewer(here kernel.context, out reviewer_id integer, out routing text)
language plpgsql stable
as $$
declare
  candidate record;
  passed_over text[] := '{}';
begin
  for candidate in
    select c.id, c.name, c.retired_at, source.title
    from (values
      (1, here.reviewer_id, 'the context''s reviewer'),
      (2, (select d.reviewer_id from kernel.delegated d where d.director_id = here.creator_id), 'delegated'),
      (3, kernel.default_reviewer(), 'the default reviewer')
    ) source (rank, id, title)
    join kernel.character c using (id)
    order by source.rank
  loop
    if candidate.id = here.performer_id then
      passed_over := passed_over || (candidate.name || ' is the performer');
    elsif candidate.retired_at is not null then
      passed_over := passed_over || (candidate.name || ' is retired');
    else
      reviewer_id := candidate.id;
      routing := candidate.title;
      exit;
    end if;
  end loop;
  routing := concat_ws(', since ', coalesce(routing, 'nobody'), nullif(array_to_string(passed_over, ' and '), ''));
end $$;

comment on function kernel.choose_reviewer is
  'Who would review an ask in a context, and why: its own reviewer, else its director''s delegate, else the default. '
  'It never fails and never names the performer.';
