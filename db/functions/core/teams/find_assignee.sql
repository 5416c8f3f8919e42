create or replace function kj_worker.find_assignee(context uuid, label text, type text, model text)
returns uuid
language plpgsql security definer set search_path = ''
as $$
declare
  most_at_work constant integer := 8;
  here kernel.context := (select c from kernel.context c where c.uid = context);
  child kernel.context := (
    select c from kernel.context c where c.label = kernel.require_name('name', find_assignee.label) and c.state <> 'archived'
  );
begin
  perform kernel.require_service();
  if child.id is not null and not kernel.is_child(child, here.id, here.performer_id) then
    raise 'the name % is taken by a context that is not your child', to_json(label)
      using errcode = 'KJD01', hint = 'choose another name';
  elsif most_at_work <= (
    select count(distinct t.id) from kernel.assignment j join kernel.turn t on t.id = j.turn_id
    where j.context_id = here.id and t.ended_at is null and t.context_id is distinct from child.id
  ) then
    raise '% children are at work already, which is the most', most_at_work
      using errcode = 'KJD02', hint = 'delegate this once one of them has ended';
  elsif here.level >= kernel.deepest_level() then
    raise 'this job has been handed down % times already', here.level
      using errcode = 'KJD03', hint = 'do it yourself';
  end if;
  perform kernel.find_type(type) where type is not null;
  perform kernel.find_model(model);
  return child.uid;
end $$;

comment on function kj_worker.find_assignee is
  'Refuse a job that cannot be delegated. Otherwise return the child that has the label, or null if it would be new.';
