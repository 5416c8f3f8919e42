create or replace function kernel.make_child(here kernel.context, job jsonb)
returns uuid
language plpgsql
as $$
declare
  folder text := coalesce(job ->> 'folder', here.cwd);
  kind text := coalesce(job ->> 'type', 'coder');
  allowed text[] := here.bindings;
  child uuid;
begin
  if job @> '{"history": true}' then
    child := kj.fork(here.uid::text, job ->> 'label', model => job ->> 'model', cwd => folder);
  else
    child := kj.create_context(job ->> 'label', kind, job ->> 'model', folder, sandbox => here.sandbox);
    update kernel.context c set backend_id = here.backend_id, model = here.model
    where c.uid = child and c.model is null
      and not exists (select from kernel.cast r where r.role = kind and r.role <> here.type and r.model is not null);
    -- Or a model that the parent's type alone is cast with would leave the child with none.
    update kernel.context c set backend_id = m.backend_id, model = m.model
    from kernel.casting m
    where c.uid = child and m.context_id = here.id and not exists (select from kernel.casting o where o.context_id = c.id);
    perform kj.post_fact(child::text, 'role', format(
      'You are %s, doing one job for %s, another model. Your last reply is all that it will read of yours.',
      job ->> 'label', here.label
    ));
  end if;

  if jsonb_typeof(job -> 'tools') = 'array' then
    allowed := kernel.common_bindings(allowed, array(select jsonb_array_elements_text(job -> 'tools')));
  end if;
  allowed := array(
    select b from unnest(allowed) b
    where not (b = 'delegate' and here.level + 1 >= kernel.deepest_level())
      -- A binding cannot leave one tool out, so one that would offer a disallowed tool goes whole.
      and not exists (
        select from jsonb_array_elements_text(job -> 'without') barred
        where kernel.common_bindings(array[b], array[barred]) <> '{}'
      )
  );
  update kernel.context c
  set level = here.level + 1, ceiling = allowed, bindings = kernel.common_bindings(c.bindings, allowed),
    reviewer_id = here.reviewer_id, planning = false
  where c.uid = child;
  perform kj.set_planning(child::text, true) where here.planning or job @> '{"plans": true}';
  perform kj.set_instruction(child::text, 'agent', job ->> 'instructions') where job ->> 'instructions' <> '';
  return child;
end $$;

comment on function kernel.make_child is
  'As a context''s performer, make the child for a job. It has its parent''s sandbox, plan mode and reviewer, and no '
  'tool that its parent lacks.';
