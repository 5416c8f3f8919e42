create or replace function kernel.tell_model(taken kernel.checkpoint)
returns text
language plpgsql stable
as $$
begin
  return nullif(concat_ws(' ', kernel.tell_changes(array[taken.id]), case when taken.problem is not null then
    nullif(taken.problem, (
      select k.problem from kernel.checkpoint k
      where k.context_id = taken.context_id and k.version < taken.version and k.cause = 'call'
      order by k.version desc limit 1
    ))
  end), '');
end $$;

comment on function kernel.tell_model is
  'What a model is told of a call''s checkpoint. A problem that goes on from call to call is told once.';
