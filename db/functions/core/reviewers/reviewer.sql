create or replace function kj.reviewer(context text, out reviewer text, out routing text)
language sql stable security definer set search_path = ''
as $$
  select kernel.name_of(r.reviewer_id), r.routing
  from kernel.context c, kernel.choose_reviewer(c) r where c.id = (select kernel.find_context($1))
$$;

comment on function kj.reviewer is 'Who would review a context''s next ask, and why.';
