select kj.bind('.', 'shell');
